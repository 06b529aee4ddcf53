import { type ReactNode, useState } from "react";

/** A row that opens to show the JSON behind it, which is not rendered until then. */
export function JsonDetails(props: { value: unknown; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.children}</summary>
      {open && <pre>{JSON.stringify(props.value, null, 2)}</pre>}
    </details>
  );
}
