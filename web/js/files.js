// Reads the user's files, and those of the build in a browser or in Node, which cannot fetch a file.

/**
 * @param {URL} url
 * @returns {URL | Uint8Array}
 */
export const binaryAt = (url) => (url.protocol === "file:" ? process.getBuiltinModule("node:fs").readFileSync(url) : url);

/**
 * @param {URL} url
 * @returns {Promise<string>}
 */
export async function textAt(url) {
  if (url.protocol === "file:") return process.getBuiltinModule("node:fs").readFileSync(url, "utf8");
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} could not be loaded: its server answered ${response.status}`);
  return response.text();
}

/**
 * A file's text. As a string it would enter WebAssembly a character at a time, which stalls the page.
 * @param {Blob} file
 * @returns {Promise<Uint8Array>}
 */
export const utf8Of = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    // What the caller does with it gets a task of its own.
    reader.onload = () => setTimeout(resolve, 0, new TextEncoder().encode(String(reader.result)));
    reader.onerror = reject;
    reader.readAsText(file);
  });
