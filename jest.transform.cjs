const { createTransformer } = require('@swc/jest');

const transformer = (parser, transform) =>
  createTransformer({ swcrc: false, jsc: { target: 'es2023', parser, transform } });
const typescript = transformer(
  { syntax: 'typescript', decorators: true },
  { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
);
const esModule = transformer({ syntax: 'ecmascript' }, {});

function transformerFor(source, file) {
  if (file.endsWith('.ts')) return typescript;
  return /^\s*(import|export)[\s{*]|[;}](import|export)[{* ]/m.test(source) ? esModule : null;
}

module.exports = {
  process: (source, file, options) => transformerFor(source, file)?.process(source, file, options) ?? { code: source },
  getCacheKey: (source, file, options) => (transformerFor(source, file) ?? esModule).getCacheKey(source, file, options),
};
