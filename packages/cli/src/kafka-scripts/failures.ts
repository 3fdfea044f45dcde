// Scripts search a failure for the broker's words, such as "already exists", or for the name of Java's exception.
import { NetworkError, printable, UserError } from '@odradek/platform';
import { errorName, KafkaError, MalformedMessageError } from '@odradek/protocol';
import { UsageError } from '../commands/admin/common/usage.ts';

const PACKAGE = 'org.apache.kafka.common.errors';

/** The others are named after their error codes. */
const IRREGULAR_NAMES: Readonly<Record<string, string>> = {
  INVALID_CONFIG: 'INVALID_CONFIGURATION',
  MESSAGE_TOO_LARGE: 'RECORD_TOO_LARGE',
  NON_EMPTY_GROUP: 'GROUP_NOT_EMPTY',
  REQUEST_TIMED_OUT: 'TIMEOUT',
  TOPIC_ALREADY_EXISTS: 'TOPIC_EXISTS',
};

export function exceptionName(errorCode: number): string {
  const name = errorName(errorCode);
  const words = (IRREGULAR_NAMES[name] ?? name).replace(/_(FAILED|EXCEPTION|ERROR)$/, '').split('_');
  return `${PACKAGE}.${words.map((word) => word.charAt(0) + word.slice(1).toLowerCase()).join('')}Exception`;
}

/** The broker's own explanation, where it gave one. */
export function reasonOf(error: Error): string {
  if (!(error instanceof KafkaError)) return error.message;
  return error.message.split(`${errorName(error.code)}: `)[1] ?? error.message;
}

/** Throws `error` again if it is a fault in this program. */
export function describeFailure(error: unknown): string {
  if (error instanceof KafkaError) return printable(`${exceptionName(error.code)}: ${reasonOf(error)}`);
  const isExpected = [UserError, UsageError, NetworkError, MalformedMessageError].some(
    (kind) => error instanceof kind,
  );
  if (!isExpected) throw error;
  return printable((error as Error).message);
}
