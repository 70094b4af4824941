/** Where in [0, 1] a test turns from false to true. */
export function bisect(holdsAt: (x: number) => boolean): number {
  let [low, high] = [0, 1];
  for (let i = 0; i < 50; i++) {
    const middle = (low + high) / 2;
    if (holdsAt(middle)) high = middle;
    else low = middle;
  }
  return high;
}
