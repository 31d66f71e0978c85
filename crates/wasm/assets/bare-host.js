// What the bindings take from a browser, for a host that has its own way to start WebAssembly, and no more.

class Utf8Encoder {
  /** @param {string} text */
  encode(text) {
    // Half a surrogate pair has no encoding, and becomes the replacement character.
    const whole = Array.from(text, (letter) => (/^[\ud800-\udfff]$/.test(letter) ? "\ufffd" : letter)).join("");
    const bytes = encodeURIComponent(whole).match(/%..|./g) ?? [];
    return Uint8Array.from(bytes, (byte) => (byte.length > 1 ? parseInt(byte.slice(1), 16) : byte.charCodeAt(0)));
  }
}

class Utf8Decoder {
  decode(bytes = new Uint8Array()) {
    return decodeURIComponent(Array.from(bytes, (byte) => (byte < 16 ? "%0" : "%") + byte.toString(16)).join(""));
  }
}

/** @param {import("./types.js").Instantiate} instantiate */
export function bareHost(instantiate) {
  /** @param {unknown} _ @param {WebAssembly.Imports} imports */
  async function start(_, imports) {
    const started = await instantiate(imports);
    return "instance" in started ? started : { instance: started };
  }
  return { WebAssembly: { instantiate: start, Instance: class {} }, TextEncoder: Utf8Encoder, TextDecoder: Utf8Decoder };
}
