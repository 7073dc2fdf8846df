import { paint, type Style } from './paint.js';
import { printable } from './printable.js';

export type Cell = string | null | { text: string; style: Style | undefined };

/** On a terminal, of every column but the first, which holds what the next command needs. */
const WIDEST = 44;

const graphemes = new Intl.Segmenter();
const WIDE = /^[\p{Emoji_Presentation}\p{Script=Han}\p{Script=Hangul}\u3000-\u30ff\uff01-\uff60]/u;

const split = (text: string): string[] => Array.from(graphemes.segment(text), ({ segment }) => segment);
const widthOf = (text: string): number =>
  /^[ -~]*$/.test(text) ? text.length : split(text).reduce((sum, each) => sum + (WIDE.test(each) ? 2 : 1), 0);

function shown(cell: Cell, mayCut: boolean): { text: string; style?: Style } {
  const { text: raw, style } = typeof cell === 'object' && cell ? cell : { text: cell ?? '-', style: undefined };
  const text = printable(raw);
  const parts = mayCut && text.length > WIDEST ? split(text) : [];
  return { text: parts.length > WIDEST ? `${parts.slice(0, WIDEST - 1).join('')}…` : text, style };
}

function aligned(rows: ReturnType<typeof shown>[][]): string {
  const widths = rows[0]?.map((_, column) => rows.reduce((most, row) => Math.max(most, widthOf(row[column]!.text)), 0));
  const line = (row: ReturnType<typeof shown>[]): string =>
    row.map(({ text, style }, column) => paint(style, text) + ' '.repeat(widths![column]! - widthOf(text))).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

/** Aligned columns, with nothing cut. Every cell is made printable. */
export const columns = (rows: Cell[][]): string => aligned(rows.map((row) => row.map((cell) => shown(cell, false))));

export function table(headings: string[], rows: Cell[][]): string {
  const head = headings.map((text) => shown({ text, style: 'dim' }, false));
  const { isTTY } = process.stdout;
  return aligned([head, ...rows.map((row) => row.map((cell, column) => shown(cell, isTTY && column > 0)))]);
}

/** Named values, without those that are missing. */
export const facts = (named: Record<string, Cell | undefined>): string =>
  columns(Object.entries(named).flatMap(([text, value]) => (value ? [[{ text, style: 'dim' }, value]] : [])));
