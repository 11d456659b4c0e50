// Print the tokens of each text on standard input. The arguments are grammars, with Pipo's first.

const { readFileSync } = require("node:fs");
const oniguruma = require("vscode-oniguruma");
const { INITIAL, Registry } = require("vscode-textmate");

const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const grammars = process.argv.slice(2).map(read);
const wasm = readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const registry = new Registry({
  onigLib: oniguruma.loadWASM(wasm).then(() => oniguruma),
  loadGrammar: async (scope) => grammars.find(({ scopeName }) => scopeName === scope),
});

function tokensOf(grammar, text) {
  let stack = INITIAL;
  return text.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
    stack = ruleStack;
    return tokens.map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes]);
  });
}

registry.loadGrammar(grammars[0].scopeName).then((grammar) => {
  console.log(JSON.stringify(read(0).map((text) => tokensOf(grammar, text))));
});
