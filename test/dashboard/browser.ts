import { existsSync, readFileSync } from 'node:fs';
import { chromium, type Browser, type Page } from 'playwright-core';
import { keyOf } from '../support/index.js';

const executablePath = process.env.OUTLIVE_TEST_CHROMIUM ?? '/usr/bin/chromium';

/** Left out on a machine without Chromium, except in CI, where that fails. */
export const inBrowser = existsSync(executablePath) || process.env.CI ? describe : describe.skip;

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

// Playwright already turns off Chromium's updates and background traffic. No name but loopback resolves, besides.
const args = [
  '--no-sandbox',
  '--disable-gpu',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** A tab of its own. Whatever it throws, or the Content-Security-Policy blocks, lands in `problems`. */
export async function openTab(url: string, options = {}) {
  const page = await (await (browser ??= chromium.launch({ executablePath, args }))).newPage(options);
  page.setDefaultTimeout(45_000);
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && problems.push(message.text()));
  await page.goto(url);
  const press = (name: string | RegExp) => page.getByRole('button', { name, exact: true }).last().click();
  const sees = (text: string | RegExp) => page.getByText(text).first().waitFor();
  async function signIn(key: string) {
    await page.getByLabel('API key').fill(key);
    await press('Sign in with the key');
  }
  return { page, problems, press, sees, signIn };
}

export async function signedIn(url: string, principal: string) {
  const tab = await openTab(url);
  await tab.signIn(keyOf(principal));
  await tab.page.getByText('Live', { exact: true }).waitFor();
  return tab;
}

export async function seriousViolations(page: Page): Promise<string[]> {
  await page.evaluate(readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8'));
  const { violations } = await page.evaluate<any>('axe.run({ resultTypes: ["violations"] })');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
