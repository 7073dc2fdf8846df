// Every page of `demo --dashboard`. With OUTLIVE_SCREENSHOTS naming a folder, it also saves a picture of each.
import { join } from 'node:path';
import { eventually, onStage } from '../support/index.js';
import { inBrowser, openTab, seriousViolations } from './browser.js';

const LOOKS = {
  light: { colorScheme: 'light', width: 1360 },
  dark: { colorScheme: 'dark', width: 1360 },
  phone: { colorScheme: 'light', width: 390 },
} as const;

inBrowser('every page', () => {
  it(
    'is accessible in both themes and fits a phone, with nothing from elsewhere',
    onStage({}, async ({ start, defer }) => {
      const demo = start(['demo', '--dashboard', '--json']);
      defer(() => demo.kill('SIGTERM'));
      const { url, key } = JSON.parse(
        await eventually('the demo', () => demo.said.stdout.includes('\n') && demo.said.stdout, 120_000),
      );
      const { page, signIn, problems } = await openTab(url);
      const elsewhere: string[] = [];
      page.on('request', (request) => request.url().startsWith(url) || elsewhere.push(request.url()));
      const findOne = async (query) =>
        (
          await (await fetch(`${url}/v1/operations?${query}`, { headers: { authorization: `Bearer ${key}` } })).json()
        ).items.at(-1).id;

      async function inspect(name: string, waitFor: string) {
        await page.getByText(waitFor).first().waitFor();
        await page.locator('.loading').first().waitFor({ state: 'detached' });
        for (const [look, { colorScheme, width }] of Object.entries(LOOKS)) {
          await page.emulateMedia({ colorScheme });
          await page.setViewportSize({ width, height: 800 });
          const folder = process.env.OUTLIVE_SCREENSHOTS;
          if (folder) await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: true });
          if (look !== 'phone')
            problems.push(...(await seriousViolations(page)).map((violation) => `${name}, ${look}: ${violation}`));
          if ((await page.evaluate<number>('document.documentElement.scrollWidth')) > width)
            problems.push(`${name}, ${look}: too wide`);
        }
      }

      await inspect('sign-in', 'API key');
      await signIn(key);
      const pages = [
        ['approval', '', 'Who can'],
        ['escalation', `?id=${await findOne('status=escalated')}`, 'Would settle it'],
        ['overview', 'overview', 'Nothing is paused.'],
        ['operations', 'operations', 'reverse_credit ticket'],
        ['operation', `operations/${await findOne('subject=account/acme')}`, 'A lookup found'],
        ['work-list', 'work', 'Make good'],
        ['work', 'work/ticket-4800', 'A friendlier tone.'],
        ['actions', 'actions', 'Take a credit back.'],
      ];
      for (const [name, address, waitFor] of pages) {
        await page.goto(`${url}/#/${address}`);
        await inspect(name!, waitFor!);
      }
      expect([problems, elsewhere]).toEqual([[], []]);
    }),
    400_000,
  );
});
