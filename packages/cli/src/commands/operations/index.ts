import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { openApiDocument, type OperationName, OPERATIONS } from '@odradek/cluster';
import { report } from '../admin/common/output.ts';
import { flagName } from '../admin/common/usage.ts';
import { localCommand } from '../cluster/local-command.ts';
import { brokerCommand, isBrokerAction } from './broker-actions.ts';
import { addFields, type JsonSchema, toHelp } from './fields.ts';
import { traceCommand } from './trace.ts';
import { OFFERED_BY, showFields, type View, VIEWS } from './views.ts';
import { withInput } from './with-input.ts';

interface OpenApiDocument {
  readonly paths: Record<
    string,
    { post: { requestBody?: { content: { 'application/json': { schema: JsonSchema } } } } }
  >;
}

function operationCommand(name: OperationName, summary: string, schema: JsonSchema): CommandUnknownOpts {
  const view = (VIEWS[name] ?? {}) as View;
  const command = localCommand(
    view.command ?? flagName(name).slice(2),
    summary,
    view.examples ?? [''],
  ).option('--json', 'print JSON');
  const fields = addFields(command, schema, view);
  return command.action(() =>
    withInput(command, name, fields, async (backend, input) => {
      const output = (await backend.call(name, input)) ?? {};
      await report(command.opts(), output, view.show?.(output) ?? showFields(output));
    }),
  );
}

/** A command for each operation of the library. Its help and its checks are the table's. */
export async function operationCommands(): Promise<CommandUnknownOpts[]> {
  const { paths } = (await openApiDocument()) as OpenApiDocument;
  return (Object.keys(OPERATIONS) as OperationName[])
    .filter((name) => !OFFERED_BY[name])
    .map((name) => {
      const summary = toHelp(OPERATIONS[name].summary);
      if (isBrokerAction(name)) return brokerCommand(name, summary);
      const schema = paths[`/${name}`]?.post.requestBody?.content['application/json'].schema ?? {};
      return name === 'requests' ? traceCommand(summary, schema) : operationCommand(name, summary, schema);
    });
}
