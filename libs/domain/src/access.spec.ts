import { Access, holdsRelation, lift, members, pause, relate, restoreMark, unrelate } from './index.js';

function accessAfter(...decisions) {
  const access = new Access();
  for (const decide of decisions)
    for (const fact of decide(access)) access.apply({ ...fact, actor: 'user:a', at: 1, revision: 0 });
  return access;
}

describe('a pause', () => {
  const operation = { principal: 'agent:a', action: 'credit', provider: 'billing' };
  const pausing = (scope) => (access) => pause(access, 'p', scope, 'why');

  it.each([
    [{}, true],
    [{ principal: 'agent:a' }, true],
    [{ action: 'credit' }, true],
    [{ provider: 'billing' }, true],
    [{ principal: 'agent:b' }, false],
    [{ action: 'refund' }, false],
    [{ provider: 'mail' }, false],
  ])('of %j covers the operation: %s', (scope, covers) =>
    expect(accessAfter(pausing(scope)).pauseOver(operation) !== null).toBe(covers),
  );

  it('has one scope at most', () =>
    expect(pausing(operation)(new Access())).toMatchObject({ code: 'invalid_request' }));

  it('ends when lifted, though a restore is remembered', () => {
    const access = accessAfter(
      () => [restoreMark('p', 'a copy')],
      (current) => lift(current, 'p', 'checked'),
    );
    expect([access.pauseOver(operation), access.era]).toEqual([null, 1]);
  });
});

describe('relations', () => {
  const tuple = (user, set) => ({ user, object: set.split('#')[0], relation: set.split('#')[1] });
  const relating = (user, set) => (access) => relate(access, tuple(user, set));
  const nested = [
    relating('team:all#member', 'account:1#approver'),
    relating('team:emea#member', 'team:all#member'),
    relating('user:a', 'team:emea#member'),
  ];
  const approver = { object: 'account:1', relation: 'approver' };

  it('reach through nested sets, and say how', () => {
    expect([...members(accessAfter(...nested), approver)].at(-1)).toEqual({
      user: 'user:a',
      through: ['team:emea#member', 'team:all#member', 'account:1#approver'],
    });
    expect(holdsRelation(accessAfter(...nested), ['user:b'], approver)).toBe(false);
    expect(holdsRelation(accessAfter(...nested), ['user:b', 'team:all#member'], approver)).toBe(true);
  });

  it('lapse with any link of the chain', () => {
    const access = accessAfter(...nested, (current) => unrelate(current, tuple('team:emea#member', 'team:all#member')));
    expect(holdsRelation(access, ['user:a'], approver)).toBe(false);
  });

  it('refuse a cycle, and record a repeat once', () => {
    const access = accessAfter(...nested);
    expect(relating('team:all#member', 'team:emea#member')(access)).toMatchObject({ code: 'invalid_state' });
    expect(relating('team:x#member', 'team:x#member')(access)).toMatchObject({ code: 'invalid_state' });
    expect(relating('user:a', 'team:emea#member')(access)).toEqual([]);
  });
});
