// Makes one SWF call: `node call.js OPERATION REQUEST_JSON`. The endpoint and credentials come from the environment.
import * as swf from "@aws-sdk/client-swf";

const [operation, request] = process.argv.slice(2);
const client = new swf.SWFClient({ maxAttempts: 1 });
try {
  const response = await client.send(new swf[`${operation}Command`](JSON.parse(request)));
  console.log(JSON.stringify({ response }));
} catch (error) {
  if (!(error instanceof swf.SWFServiceException)) throw error;
  console.log(JSON.stringify({ fault: [error.name, error.message] }));
} finally {
  client.destroy();
}
