import { parseJsonBody } from './json-body.js';

const parse = (text: string) => parseJsonBody(Buffer.from(text));
const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);

describe('parseJsonBody', () => {
  it('reads a body with a BOM and CRLF like a clean one', () => {
    expect(parse('\uFEFF{\r\n"a": 1\r\n}\r\n')).toEqual({ a: 1 });
  });

  it.each(['', ' \r\n', '\uFEFF'])('takes %j for no body', (text) => {
    expect(parse(text)).toBeUndefined();
  });

  it('keeps __proto__ and constructor as plain data', () => {
    const text = '{"params":{"__proto__":{"admin":true},"constructor":{"prototype":1}}}';
    const body: any = parse(text);
    expect(JSON.stringify(body)).toBe(text);
    expect(body.params.admin).toBeUndefined();
  });

  it('takes 32 levels of nesting and no more', () => {
    expect(JSON.stringify(parse(nested(32)))).toBe(nested(32));
    expect(() => parse(nested(33))).toThrow(/more than 32 levels/);
    expect(() => parse(nested(100_000))).toThrow(/more than 32 levels/);
  });

  it.each([
    '9007199254740993',
    '-9007199254740993',
    '9007199254740993.0',
    '9.007199254740993e15',
    '90071992547409930E-1',
    '1e400',
  ])('refuses %s and names its place', (number) => {
    expect(() => parse(`{"params":{"ids":[1,${number}]}}`)).toThrow(/^params\.ids\.1 is beyond/);
  });

  it('takes the largest safe integer, fractions, and long digits in text', () => {
    expect(parse('[9007199254740991, 0.1, 1e3, "9007199254740993"]')).toEqual([
      2 ** 53 - 1,
      0.1,
      1000,
      '9007199254740993',
    ]);
  });

  it('refuses other encodings instead of altering their text', () => {
    expect(() => parseJsonBody(Buffer.from('"Zoë"', 'latin1'))).toThrow(/not UTF-8/);
    expect(() => parseJsonBody(Buffer.from('\uFEFF{}', 'utf16le'))).toThrow(/not UTF-8/);
  });

  it('refuses broken JSON as an invalid request', () => {
    expect(() => parse('{')).toThrow(expect.objectContaining({ code: 'invalid_request' }));
  });
});
