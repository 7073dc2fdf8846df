const tests = '\\.spec\\.ts$|/spec/';

const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

module.exports = {
  forbidden: [
    forbid(
      'domain-is-pure',
      'Decisions do no I/O and know no framework: they may hash and serialise, and nothing else.',
      { path: '^libs/domain/', pathNot: tests },
      { pathNot: '^libs/domain/|^(node:)?crypto$|(^|/)node_modules/canonicalize/' },
    ),
    forbid('libs-never-import-apps', 'Applications compose libraries.', { path: '^libs/' }, { path: '^apps/' }),
    forbid(
      'client-loads-no-server-code',
      'An agent that imports the client must not pay for the server.',
      { path: '^libs/client/', pathNot: tests },
      {
        path: '^(apps|libs)/|node_modules/(@nestjs|fastify|rxjs)/',
        pathNot: '^libs/client/',
        dependencyTypesNot: ['type-only'],
      },
    ),
    forbid(
      'source-never-imports-tests',
      'The build leaves tests out.',
      { pathNot: tests },
      { path: `${tests}|^test/`, pathNot: 'node_modules/' },
    ),
    forbid(
      'no-cycles',
      'A cycle makes the order of loading matter.',
      {},
      { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    ),
    forbid(
      'no-undeclared-packages',
      'Every package in use is in package.json.',
      {},
      { dependencyTypes: ['npm-no-pkg', 'npm-unknown'], dependencyTypesNot: ['type-only'] },
    ),
    forbid(
      'no-unresolved-imports',
      'An import that cannot be followed escapes these rules.',
      {},
      { couldNotResolve: true, pathNot: '^node:' },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
