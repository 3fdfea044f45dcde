import { isPrincipal } from '@odradek/metadata';
import { UserError } from '@odradek/platform';
import type { AuthorizerSettings } from '../authorization/acl-authorizer.ts';
import type { BrokerConfig } from './broker-config.ts';
import { boolean, valueProblem } from './value-types.ts';

/** Both name the one authorizer here. */
const AUTHORIZER_CLASSES = [
  'kafka.security.authorizer.AclAuthorizer',
  'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
];

/** Undefined without an authorizer, whose other keys are then not looked at. Throws a UserError for a mistake. */
export function authorizerSettings(config: BrokerConfig): AuthorizerSettings | undefined {
  const className = config.get('authorizer.class.name');
  if (className === undefined || className.toLowerCase() === 'false') return undefined;
  if (!AUTHORIZER_CLASSES.includes(className)) {
    throw new UserError(
      `authorizer.class.name must be ${AUTHORIZER_CLASSES.join(' or ')}: Java plug-ins cannot be loaded`,
    );
  }
  const superUsers = (config.get('super.users') ?? '')
    .split(';')
    .map((user) => user.trim())
    .filter((user) => user !== '');
  const malformed = superUsers.find((user) => !isPrincipal(user));
  if (malformed !== undefined) {
    throw new UserError(`super.users has ${JSON.stringify(malformed)}: it must be like User:alice;User:bob`);
  }
  const allowsEveryone = config.get('allow.everyone.if.no.acl.found');
  const problem = valueProblem('allow.everyone.if.no.acl.found', boolean, allowsEveryone);
  if (problem) throw new UserError(problem);
  return { superUsers, allowsEveryoneIfNoAclFound: boolean.parse(allowsEveryone) };
}
