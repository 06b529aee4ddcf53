import type { ReactNode } from "react";

interface Props {
  readonly id: string;
  readonly title: string;
  /** Shown beside the title. */
  readonly aside?: ReactNode;
  readonly children: ReactNode;
}

export function Panel({ id, title, aside, children }: Props): ReactNode {
  return (
    <section id={id} className="panel" aria-labelledby={`${id}-title`}>
      <header>
        <h2 id={`${id}-title`}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}
