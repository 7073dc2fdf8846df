const REDRAW_EVERY = 100;

/** One line on standard error that is drawn over. Where that is no terminal, it shows nothing. */
export function progressLine(): { show(text: string): void; clear(): void } {
  const { stderr } = process;
  let drawnAt: number | null = null;
  return {
    show(text) {
      if (!stderr.isTTY || (drawnAt !== null && performance.now() - drawnAt < REDRAW_EVERY)) return;
      drawnAt = performance.now();
      stderr.write(`\r\x1b[K${text}`);
    },
    clear() {
      if (drawnAt !== null) stderr.write('\r\x1b[K');
      drawnAt = null;
    },
  };
}
