function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(row[j + 1]! + 1, next[j]! + 1, row[j]! + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length]!;
}

/** The end of a message about a name that is not known: the nearest one that is, and then all of them. */
export function suggest(name: string, known: readonly string[]): string {
  const distance = (other: string): number => editDistance(name.toLowerCase(), other.toLowerCase());
  const [nearest] = known.toSorted((a, b) => distance(a) - distance(b));
  if (nearest === undefined) return 'There are none.';
  return known.length === 1 ? `The only one is "${nearest}".` : `The nearest is "${nearest}", of: ${known.join(', ')}.`;
}
