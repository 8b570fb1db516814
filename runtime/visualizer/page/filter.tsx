import type { JSX } from 'preact';

export function Filter({
  by,
  text,
  setText,
}: {
  by: string;
  text: string;
  setText: (text: string) => void;
}): JSX.Element {
  return (
    <input
      type="search"
      aria-label="Filter"
      placeholder={by}
      value={text}
      onInput={({ currentTarget }) => setText(currentTarget.value)}
    />
  );
}
