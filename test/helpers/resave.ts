// Ways in which other tools write a log again.
export const eachRecord = (change) => (text) =>
  text.replace(/^.+$/gm, (line) => JSON.stringify(change(JSON.parse(line))));
export const reversed = (value) => {
  if (Array.isArray(value)) return value.map(reversed);
  return value instanceof Object
    ? Object.fromEntries(
        Object.entries(value)
          .reverse()
          .map(([key, part]) => [key, reversed(part)]),
      )
    : value;
};
