const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Style = keyof typeof CODES;

/** `text` must be printable already. */
export function paint(style: Style | undefined, text: string): string {
  const isPlain = !process.stdout.isTTY || process.env.NO_COLOR || process.env.TERM === 'dumb';
  return style === undefined || isPlain ? text : `\x1b[${CODES[style]}m${text}\x1b[0m`;
}
