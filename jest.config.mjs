export default {
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/test'],
  testRegex: '\\.spec\\.ts$',
  testTimeout: 60_000,
  // Jest cannot require() ES modules before Node 24.9, so those in node_modules are transformed too.
  transformIgnorePatterns: [],
  transform: { '\\.(ts|m?js)$': '<rootDir>/jest.transform.cjs' },
  moduleNameMapper: {
    '^@outlive/([^/]+)$': '<rootDir>/libs/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1'],
  },
};
