import { AlterUserScramCredentialsApi, DescribeUserScramCredentialsApi } from '@odradek/protocol';
import type { Script } from '../../session.ts';

const [SHA_256, SHA_512] = [1, 2];

const upsertion = (name: string, fields = {}) => ({
  name,
  mechanism: SHA_256,
  iterations: 4096,
  salt: Buffer.from('salt'),
  saltedPassword: Buffer.alloc(32, 1),
  ...fields,
});
const SECOND = { mechanism: SHA_512, iterations: 8192, saltedPassword: Buffer.alloc(64, 1) };
const naming = (...names: string[]) => ({ users: names.map((name) => ({ name })) });

export const scramCredentials: Script = async (session) => {
  const alter = (label: string, upsertions: object[], deletions: object[] = []) =>
    session.ask(label, AlterUserScramCredentialsApi, { upsertions, deletions });
  const describe = (label: string, request: object, options = {}) =>
    session.ask(label, DescribeUserScramCredentialsApi, request, options);
  const untilMechanisms = (name: string, count: number) =>
    session.until(
      DescribeUserScramCredentialsApi,
      naming(name),
      ({ results }) => results[0].credentialInfos.length === count,
    );

  await alter('two users', [upsertion('ann'), upsertion('CN=b/ö,=')]);
  await untilMechanisms('CN=b/ö,=', 1);
  await alter('a second mechanism', [upsertion('ann', SECOND)]);
  await untilMechanisms('ann', 2);
  await describe('some', naming('ann', 'CN=b/ö,=', 'nobody'));
  await describe('a user twice', naming('ann', 'ann'));
  await describe('empty name', naming(''));
  const view = ({ errorCode, results }) => ({
    errorCode,
    results: results.filter(({ user }) => user === 'ann'),
  });
  await describe('null list', { users: null }, { view });
  await describe('empty list', naming(), { view });

  await alter('nothing', []);
  await alter('empty name', [upsertion('')]);
  await alter('unknown mechanism', [upsertion('cy', { mechanism: 0 })]);
  await alter('mechanism from the future', [upsertion('cy', { mechanism: 9 })]);
  await alter('too few iterations', [upsertion('cy', { iterations: 4095 })]);
  await alter('too many iterations', [upsertion('cy', { iterations: 16_385 })]);
  await alter('the same twice', [upsertion('cy'), upsertion('cy')]);
  await alter('two mechanisms at once', [upsertion('di'), upsertion('di', SECOND)]);
  await alter('set and deleted', [upsertion('ann')], [{ name: 'ann', mechanism: SHA_256 }]);
  await alter('valid beside invalid', [upsertion('ed'), upsertion('cy', { iterations: 1 })]);
  await alter('deleting what is not there', [], [{ name: 'nobody', mechanism: SHA_256 }]);
  await alter('deleting an unknown mechanism', [], [{ name: 'ann', mechanism: 0 }]);
  await alter('deleting with an empty name', [], [{ name: '', mechanism: SHA_256 }]);
  await alter('deleting one mechanism', [], [{ name: 'ann', mechanism: SHA_256 }]);
  await untilMechanisms('ann', 1);
  await describe('what is left', naming('ann', 'cy', 'ed'));
  await alter('deleting the last', [], [{ name: 'ann', mechanism: SHA_512 }]);
  await untilMechanisms('ann', 0);
  await describe('deleted', naming('ann'));
};
