import { FAILURE_KINDS } from '../failure.ts';
import { OPERATIONS } from '../operations/index.ts';
import { brokerDescription, nothing, type Operation } from '../operations/operation.ts';
import { IN_SCOPE } from '../operations/scopes.ts';
import { about, anyText, choice, fields, type Schema } from '../schema.ts';
import { CONTROL_VERSION } from './wire.ts';

const SCHEMAS = '#/components/schemas/';

const FAILURES = Object.entries(FAILURE_KINDS).map(
  ([kind, { status, meaning }]) => `${status} \`${kind}\`: ${meaning}`,
);

const NAMED_SCHEMAS: Record<string, Schema> = {
  Broker: brokerDescription,
  Failure: fields({
    error: choice([...Object.keys(FAILURE_KINDS), 'forbidden']),
    message: about(anyText(), 'A sentence for a person.'),
  }),
};

const json = (schema: object): object => ({ content: { 'application/json': { schema } } });

export async function openApiDocument(): Promise<object> {
  const { toJsonSchema } = await import('@valibot/to-json-schema');
  const convert = (schema: Schema, definitions = NAMED_SCHEMAS): object => {
    const { $schema, $defs, ...converted } = toJsonSchema(schema, {
      target: 'draft-2020-12',
      // The rules that are code have no place in the document.
      errorMode: 'ignore',
      definitions,
      overrideRef: ({ referenceId }) => SCHEMAS + referenceId,
    });
    return converted;
  };
  const toPath = (name: string, { summary, input, output = nothing }: Operation): object => ({
    post: {
      operationId: name,
      summary,
      ...(name in IN_SCOPE && { description: "A scope's address takes it too." }),
      ...(input !== nothing && { requestBody: json(convert(input)) }),
      responses: {
        200: { description: 'Done.', ...json(convert(output)) },
        default: { $ref: '#/components/responses/Failure' },
      },
    },
  });
  return {
    openapi: '3.1.0',
    info: { title: 'Odradek', description: 'Controls a local cluster.', version: CONTROL_VERSION },
    servers: [
      {
        url: 'http://127.0.0.1:{port}/{token}',
        description: "The cluster's `address`, which `odradek run` puts in ODRADEK_ADDRESS.",
        variables: { port: { default: 'PORT' }, token: { default: 'TOKEN' } },
      },
    ],
    paths: Object.fromEntries(Object.entries(OPERATIONS).map(([name, it]) => [`/${name}`, toPath(name, it)])),
    components: {
      schemas: Object.fromEntries(Object.entries(NAMED_SCHEMAS).map(([name, it]) => [name, convert(it, {})])),
      responses: {
        Failure: {
          description: [...FAILURES, '403 `forbidden`: The token is wrong.'].join('\n\n'),
          ...json({ $ref: `${SCHEMAS}Failure` }),
        },
      },
    },
  };
}
