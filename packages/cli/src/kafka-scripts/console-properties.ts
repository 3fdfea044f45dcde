import { notify } from '../commands/admin/common/output.ts';
import { splitAssignment, UsageError } from '../commands/admin/common/usage.ts';

/** Kafka's console ignores a property that it does not know, so files in use have such. `known` names the rest. */
export function knownProperties(assignments: readonly string[], known: object): string[] {
  return assignments.filter((assignment) => {
    const [key, value] = splitAssignment(assignment, '--property');
    if (Object.hasOwn(known, key)) return true;
    if (key.endsWith('.deserializer')) checkTextClass(value);
    else notify(`The property ${key} has no effect here`);
    return false;
  });
}

/** Only the classes that leave bytes as they are can be stood in for. */
export function checkTextClass(name: string | undefined): void {
  if (
    name !== undefined &&
    !/\.(StringDeserializer|DefaultMessageFormatter|LineMessageReader)$/.test(name.trim())
  )
    throw new UsageError(
      `${name} is a Java class, and cannot run here: records are printed and read as text`,
    );
}

/** The value of a client's property that has only these. */
export function oneOf<const Choice extends string>(
  key: string,
  value: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((each) => each === value?.toLowerCase());
  if (value !== undefined && !choice)
    throw new UsageError(`${key} must be one of ${choices.join(', ')}, not "${value}"`);
  return choice;
}
