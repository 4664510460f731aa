// A process that does nothing but move files over HTTP. A POST fills the first file named, and a GET gives the second.
import { createReadStream, createWriteStream } from "node:fs";
import { createServer } from "node:http";
import { pipeline } from "node:stream/promises";

const [received, sent] = process.argv.slice(2);
const options = { highWaterMark: 2 ** 20 };

const server = createServer(async (request, response) => {
  if (request.method === "GET") return pipeline(createReadStream(sent, options), response);
  await pipeline(request, createWriteStream(received, options));
  response.end("{}");
});
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on("disconnect", () => process.exit());
