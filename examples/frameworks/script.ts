// Stands in for a model, so that the examples need no model's key. Usage: node FRAMEWORK/main.ts [TICKET [AMOUNT]]
const [, , given = 'ticket-4711', cents = '2500'] = process.argv;
const amount = Number(cents);

export const ticket = given;

/** It asks for a credit, and then does what a replacement might: it picks another amount, and then another key. */
export const calls = [
  { key: ticket, params: { account: `account-of-${ticket}`, amount } },
  { key: ticket, params: { account: `account-of-${ticket}`, amount: amount + 1 } },
  { key: `${ticket}-again`, params: { account: `account-of-${ticket}`, amount: amount + 1 } },
];

/** Prints a tool's result as the framework handed it to the model. */
export function show(result: unknown): void {
  const { kind, advice } = (typeof result === 'string' ? JSON.parse(result) : result) as Record<string, string>;
  console.log(`${kind}: ${advice}`);
}
