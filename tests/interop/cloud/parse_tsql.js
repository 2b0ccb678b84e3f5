// Reads a JSON array of T-SQL batches on each line, and prints an array of their syntax errors.
// The grammar alone is loaded: the package's index would load three more.
const { ANTLRInputStream, CommonTokenStream } = require("antlr4ts");
const { PredictionMode } = require("antlr4ts/atn/PredictionMode");
const { CaseChangingStream } = require("antlr4ts-sql/dist/src/models/CaseChangingStream");
const { TSqlLexer } = require("antlr4ts-sql/dist/src/grammar-output/tsql/TSqlLexer");
const { TSqlParser } = require("antlr4ts-sql/dist/src/grammar-output/tsql/TSqlParser");

function parse(sql, mode) {
  const errors = [];
  const listener = {
    syntaxError: (_recognizer, _symbol, line, column, message) =>
      errors.push(`${message.slice(-200)} at: ${sql.split("\n")[line - 1].substr(Math.max(0, column - 60), 120)}`),
  };
  const lexer = new TSqlLexer(new CaseChangingStream(new ANTLRInputStream(sql), true));
  const parser = new TSqlParser(new CommonTokenStream(lexer));
  for (const recognizer of [lexer, parser]) {
    recognizer.removeErrorListeners();
    recognizer.addErrorListener(listener);
  }
  parser.interpreter.setPredictionMode(mode);
  parser.tsql_file();
  return errors;
}

// SLL is much quicker, and what it accepts is valid. Only LL is sure of what it rejects.
const errorsOf = (sql) => (parse(sql, PredictionMode.SLL).length ? parse(sql, PredictionMode.LL) : []);

require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(JSON.parse(line).map(errorsOf))));
