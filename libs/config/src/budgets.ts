import { canonical } from '@outlive/domain';
import { compileExpression, ExpressionError } from './expressions/expression.js';
import { asText } from './expressions/template.js';
import type { Action, ActionDefinition, Charge } from './types.js';

export function compileBudgets({ name, budgets = [] }: ActionDefinition): Action['charges'] {
  const compiled = budgets.map(({ sum = '1', per = "''", max, window }) => ({
    sum,
    per,
    cap: { max, window },
    amountOf: compileExpression(sum),
    ownerOf: compileExpression(per),
  }));
  return ({ params, operation }, { id, roles }) => {
    const variables = { params, operation, principal: { id, roles } };
    const charges = new Map<string, Charge>();
    try {
      for (const { sum, per, cap, amountOf, ownerOf } of compiled) {
        const amount = amountOf(variables);
        // A negative amount would make room for others.
        if (typeof amount !== 'number' || !(amount >= 0 && amount < Infinity)) return null;
        // The cap is no part of the name, so a deploy that changes it forgets nothing that was spent.
        const account = canonical([name, sum, per, asText(ownerOf(variables), per)]);
        charges.set(account, { account, amount, caps: [...(charges.get(account)?.caps ?? []), cap] });
      }
    } catch (error) {
      if (error instanceof ExpressionError) return null;
      throw error;
    }
    return [...charges.values()];
  };
}
