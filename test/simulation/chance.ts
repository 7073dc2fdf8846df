const BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

/** All the randomness of one run, from its seed (the sfc32 generator). */
export class Chance {
  private a = 0x9e3779b9 | 0;
  private b = 0x243f6a88;
  private c: number;
  private d = 1;

  constructor(seed: number) {
    this.c = seed | 0;
    for (let round = 0; round < 15; round++) this.word();
  }

  /** In [0, 1). */
  fraction(): number {
    return this.word() / 2 ** 32;
  }

  of(probability: number): boolean {
    return probability > 0 && this.fraction() < probability;
  }

  /** A whole number, both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  /** From 0 to `most`, and often one of the two: a bound is broken at its edge. */
  upTo(most: number): number {
    return this.of(0.4) ? this.pick([0, most]) : this.between(0, most);
  }

  /** As likely to be a few milliseconds as a few seconds. */
  delay(most: number): number {
    return this.between(0, most >> this.between(0, 10));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }

  uuid(): string {
    const half = (): string => {
      const word = this.word();
      return BYTES[word & 255] + BYTES[(word >>> 8) & 255];
    };
    return `${half()}${half()}-${half()}-${half()}-${half()}-${half()}${half()}${half()}`;
  }

  private word(): number {
    const word = (this.a + this.b + this.d) | 0;
    this.d = (this.d + 1) | 0;
    this.a = this.b ^ (this.b >>> 9);
    this.b = (this.c + (this.c << 3)) | 0;
    this.c = (((this.c << 21) | (this.c >>> 11)) + word) | 0;
    return word >>> 0;
  }
}
