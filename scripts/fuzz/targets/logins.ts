import assert from 'node:assert/strict';
import type { ThreadPlatform } from '@odradek/platform';
import {
  type Api,
  decodeResponse,
  encodeRequest,
  MetadataApi,
  type RequestInput,
  SaslAuthenticateApi,
  SaslHandshakeApi,
} from '@odradek/protocol';
import { SimulatedCluster } from '@odradek/simulator';
import type { Dice } from '../dice.ts';
import { mutateBytes } from '../mutate.ts';
import { Wire, withLength } from '../wire.ts';

const ADDRESS = { host: 'broker-1', port: 9093 };
const PASSWORD = 'open-sesame';
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'];
const LOGINS_PER_RUN = 40;
const TIMEOUT_MS = 5000;
const OVERRIDES = {
  listeners: `PLAINTEXT://${ADDRESS.host}:9092,SASL_PLAINTEXT://${ADDRESS.host}:${ADDRESS.port}`,
  'sasl.enabled.mechanisms': MECHANISMS.join(),
  'listener.name.sasl_plaintext.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="${PASSWORD}";`,
};

const frameOf = <A extends Api>(api: A, version: number, body: RequestInput<A>): Buffer =>
  Buffer.concat(encodeRequest(api, version, 0, 'fuzzer', body));

/** Damaged SASL tokens, raw or in requests: each is answered or hung up on, and none gets in without the password. */
export async function fuzzLogins(dice: Dice): Promise<void> {
  const cluster = new SimulatedCluster({ seed: dice.seed, brokerCount: 1, overrides: OVERRIDES });
  await cluster.run(async () => {
    cluster.complaints.excuse(ADDRESS.host, /Closing a connection/);
    const { platform } = cluster.world.spawn('fuzzer', 'client');
    for (let count = 0; count < LOGINS_PER_RUN; count++) {
      const sent: Buffer[] = [];
      const isServed = await logIn(platform, dice.pick(MECHANISMS), dice.chance(0.3), (token) => {
        sent.push(dice.chance(0.7) ? mutateBytes(dice, token) : token);
        return sent.at(-1) ?? token;
      });
      assert(
        !isServed || sent[0]?.toString().endsWith(`\0alice\0${PASSWORD}`),
        `Login ${count} needed no password`,
      );
    }
    assert(await logIn(platform, 'PLAIN', false, (token) => token), 'The right password is refused');
  });
}

/** Resolves with whether the connection is served afterwards. */
async function logIn(
  platform: ThreadPlatform,
  mechanism: string,
  isRaw: boolean,
  damage: (token: Buffer) => Buffer,
): Promise<boolean> {
  const wire = await Wire.open(platform, ADDRESS);
  const exchange = async (frame: Buffer): Promise<Buffer | undefined> => {
    const answer = await wire.exchange(frame, TIMEOUT_MS);
    assert(answer !== 'silence', `A ${mechanism} login got no answer`);
    return answer === 'closed' ? undefined : answer;
  };
  const offer = async (text: string): Promise<string> => {
    const authBytes = damage(Buffer.from(text));
    const answer = await exchange(
      isRaw ? withLength(authBytes) : frameOf(SaslAuthenticateApi, 1, { authBytes }),
    );
    return String(answer && !isRaw ? decodeResponse(SaslAuthenticateApi, 1, answer).body.authBytes : answer);
  };

  await exchange(frameOf(SaslHandshakeApi, isRaw ? 0 : 1, { mechanism }));
  if (mechanism === 'PLAIN') {
    await offer(`\0alice\0${PASSWORD}`);
  } else {
    const [nonce] = (await offer('n,a=alice,n=alice,r=nonce,tokenauth=false')).split(',');
    await offer(`c=${btoa('n,a=alice,')},${nonce ?? ''},p=${btoa('x'.repeat(32))}`);
  }
  return (await exchange(frameOf(MetadataApi, 1, { topics: [] }))) !== undefined;
}
