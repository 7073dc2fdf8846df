export default {
  // Relative addresses, so that it also works under a proxy's path.
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/dashboard',
    emptyOutDir: true,
    // The Content-Security-Policy allows nothing inline.
    assetsInlineLimit: 0,
    modulePreload: false,
    // "use client" in libraries is for server rendering, which this does not do.
    rolldownOptions: { onLog: (level, log, show) => log.code === 'MODULE_LEVEL_DIRECTIVE' || show(level, log) },
  },
};
