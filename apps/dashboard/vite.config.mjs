export default {
  // Relative addresses, so that it also works under a proxy's path.
  base: './',
  logLevel: 'warn',
  // The Content-Security-Policy allows nothing inline.
  build: { outDir: '../../dist/dashboard', emptyOutDir: true, assetsInlineLimit: 0, modulePreload: false },
};
