/** A column's name without regard to case, spacing or punctuation: "Order ID" is `order_id` and `orderId`. */
export function nameKey(name: string): string {
  const letters = name.normalize("NFKC").toLowerCase();
  return letters.replace(/[^\p{L}\p{M}\p{N}]/gu, "") || letters.trim();
}

/** The name itself if it is there, and otherwise another spelling of it. */
export function findName(names: readonly string[], name: string): string | undefined {
  return names.includes(name) ? name : names.find((other) => nameKey(other) === nameKey(name));
}
