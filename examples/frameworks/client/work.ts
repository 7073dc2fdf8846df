import { definitionOf, Outlive } from 'outlive/client';

const result = await new Outlive().withWork(
  {
    id: 'ticket-2',
    objective: 'Credit the customer',
    definition: await definitionOf({ model: 'm1', prompt: 'You settle tickets.' }),
    obligations: [{ action: 'credit', key: 'ticket-2' }],
  },
  async (work) => {
    if (work.handoff.outstanding.length > 0) {
      await work.propose({ action: 'credit', key: 'ticket-2', params: { account: 'c2', amount: 2500 } });
    }
    return work.close();
  },
);
console.log(result);
