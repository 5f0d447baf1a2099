// Unpacks what `blobs.py` packed.

const ARRAYS = { u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f4: Float32Array };

/** @param {Payload["blobs"][number]} blob */
export async function unpack({ kind, data }) {
  const text = atob(data), packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const unpacked = new Response(
    new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")),
  );
  if (kind === "json") return unpacked.json();
  const planes = new Uint8Array(await unpacked.arrayBuffer());
  const size = ARRAYS[kind].BYTES_PER_ELEMENT, count = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let i = 0; i < count; i++) bytes[i * size + plane] = planes[plane * count + i];
  }
  return new ARRAYS[kind](bytes.buffer);
}
