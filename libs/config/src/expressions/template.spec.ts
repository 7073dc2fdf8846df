import fc from 'fast-check';
import { compileStructure, compileText } from './template.js';

const anyText = fc.string({ unit: fc.constantFrom('{{', '}}', '{', '}', '"', "'", '\\', '${', 'r', ' ', 'é', '\n') });

it('never reads what was filled in as a template', () => {
  const fill = compileText('<{{ params.a }}|{{params.b}}>');
  fc.assert(
    fc.property(anyText, anyText, (a, b) => fill({ params: { a, b } }) === `<${a}|${b}>`),
    { seed: 1 },
  );
});

it('finds the end of an expression whatever its strings hold', () => {
  fc.assert(
    fc.property(anyText, (text) => compileText(`a{{ ${JSON.stringify(text)} }}b`)({}) === `a${text}b`),
    { seed: 1 },
  );
  expect(compileText(String.raw`{{ r'\' + '''}}'.''' }}`)({})).toBe("\\}}'.");
  expect(compileStructure("{{ {'a': {'b': 1}}}}")({})).toEqual({ a: { b: 1 } });
});

it('keeps the type of a whole expression, and leaves it out when null', () => {
  const fill = compileStructure({
    a: '{{ n }}',
    b: ' {{ n }}',
    c: '{{ null }}',
    d: ['{{ null }}', '{{ false }}'],
    e: null,
  });
  expect(fill({ n: 1 })).toStrictEqual({ a: 1, b: ' 1', d: [false], e: null });
});

it.each(['null', '[1]', "{'a': 1}"])('refuses to spell %s within text', (source) => {
  expect(() => compileText(`a{{ ${source} }}`)({})).toThrow('where text or a number is needed');
});
