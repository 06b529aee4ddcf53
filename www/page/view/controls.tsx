import type { Mode } from "mcp-cache";
import type { ReactNode } from "react";

export function Group({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <fieldset>
      <legend>{name}</legend>
      <div className="buttons">{children}</div>
    </fieldset>
  );
}

interface ActionProps {
  readonly run: () => void;
  readonly disabled?: boolean;
  readonly children: ReactNode;
}

export function Action({ run, disabled, children }: ActionProps): ReactNode {
  return (
    <button type="button" disabled={disabled} onClick={run}>
      {children}
    </button>
  );
}

export function Lookups(props: { load: (mode: Mode) => void; disabled?: boolean }): ReactNode {
  const { load, disabled } = props;
  return (
    <Group name="Cache">
      <button type="button" className="primary" disabled={disabled} onClick={() => load("use")}>
        Look up again
      </button>
      <Action disabled={disabled} run={() => load("refresh")}>
        Refresh
      </Action>
      <Action disabled={disabled} run={() => load("bypass")}>
        Bypass
      </Action>
    </Group>
  );
}
