// odata_server.js MODULES FOLDER: serves FOLDER's metadata.xml and <set>.json, and prints its port.
const [modules, folder] = process.argv.slice(2);
const Server = require(`${modules}/@sap-ux/fe-mockserver-core`).default;

const service = { urlPath: "/data", metadataPath: `${folder}/metadata.xml`, mockdataPath: folder };
const odata = new Server({ services: [service], annotations: [] });
odata.isReady.then(() => {
    const router = odata.getRouter();
    const server = require("http").createServer((request, response) =>
        router(request, response, () => response.writeHead(404).end()),
    );
    server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
});
