// The search of reading/search.py, which supplies the rules. A test holds the two to the same results.

/** A function from a query to the matches among the readings, best first; to null if the query is empty. */
export function searcher(readings, rules) {
  const { alike: ALIKE, slip: SLIP, longest: LONGEST, chances, slipFrom, lookAlikes, unaccented } = rules;
  const guesses = readings.flatMap(({ candidates }, number) =>
    candidates.map(([text, probability]) => ({ number, text, probability, folded: fold(text).slice(0, LONGEST) })),
  );
  const [before, row, next] = Array.from({ length: 3 }, () => new Int32Array(LONGEST + 1));

  /** The least cost of editing any stretch of the text into the query, or Infinity once that passes the limit. */
  function cost(wanted, prices, text, limit) {
    const length = text.length;
    let a = before,
      b = row,
      c = next,
      least = 0;
    for (let end = 0; end <= length; end++) b[end] = 0;
    for (let place = 0; place < wanted.length; place++) {
      const price = prices[place],
        mark = wanted.charCodeAt(place),
        previous = place ? wanted.charCodeAt(place - 1) : 0;
      let left = price ? b[0] + SLIP : b[0];
      least = left;
      c[0] = left;
      for (let end = 1, passed = 0; end <= length; end++) {
        const code = text.charCodeAt(end - 1);
        if (price) {
          left = Math.min(left + SLIP, b[end] + SLIP, b[end - 1] + price[code & 127]);
          if (code === previous && passed === mark) left = Math.min(left, a[end - 2] + SLIP);
        } else left = Math.min(left, b[end]);
        c[end] = left;
        passed = code;
        if (left < least) least = left;
      }
      if (least >= limit) return Infinity;
      const spare = a;
      a = b;
      b = c;
      c = spare;
    }
    return least;
  }

  function pricesOf(mark) {
    if (mark === "*") return null;
    const prices = new Int32Array(128).fill(mark === "?" ? 0 : SLIP);
    for (const other of lookAlikes.find((group) => group.includes(mark)) ?? "") prices[other.charCodeAt(0)] = ALIKE;
    if (mark < "\x80") prices[mark.charCodeAt(0)] = 0;
    return prices;
  }

  return (query) => {
    const plain = query
      .normalize("NFKD")
      .toUpperCase()
      .replace(/./gu, (letter) => unaccented[letter] ?? letter);
    const wanted = fold(plain.replace(/[^\p{L}\p{N}*?]/gu, "").replace(/\*+/g, "*"));
    if (!wanted) return null;
    if (wanted.length > LONGEST || /[^0-9A-Z*?]/.test(wanted)) return [];
    const prices = [...wanted].map(pricesOf);
    const [known, length] = [/[*?]/g, /\*/g].map((marks) => wanted.replace(marks, "").length);
    const matches = new Map();
    for (const { number, text, probability, folded } of guesses) {
      const sure = readings[number].text;
      const forgiven = (known >= slipFrom[0]) + (known >= slipFrom[1] && !sure);
      const own = cost(wanted, prices, folded, (forgiven + 1) * SLIP);
      if (own === Infinity) continue;
      const part = folded.length > length ? chances.part : 1;
      const score = own
        ? probability * chances.alike ** (own % SLIP) * chances.slip ** Math.floor(own / SLIP) * part
        : probability * part;
      if (!matches.has(number)) matches.set(number, { number, score: 0, best: -1, text, certain: false });
      const match = matches.get(number);
      match.score += score;
      match.certain ||= !own && text === sure;
      if (score > match.best) Object.assign(match, { best: score, text });
    }
    return [...matches.values()].sort((a, b) => b.certain - a.certain || b.score - a.score || a.number - b.number);
  };
}

export function fold(text) {
  return text.replaceAll("O", "0").replaceAll("I", "1");
}
