// What a module finds beside the built-ins, and how values and errors cross to the host.
//
// This runs before any module, and keeps its own references to everything that carries a
// result, so overriding a global changes nothing here. Text crosses as JSON, because the
// binding cannot pass NUL or half of a surrogate pair.
(() => {
  "use strict";

  const host = {};
  for (const name of ["succeed", "fail", "log", "schedule", "cancel", "compile"]) {
    host[name] = globalThis[`host_${name}`];
    delete globalThis[`host_${name}`];
  }
  const { AggregateError, BigInt, Error, Promise, String, SyntaxError, TypeError, WeakRef } =
    globalThis;
  const { parse, stringify, rawJSON } = JSON;
  const { apply, deleteProperty, getPrototypeOf } = Reflect;
  const { hasOwn } = Object;
  const method = (fn) => (target, ...args) => apply(fn, target, args);
  const then = method(Promise.prototype.then);
  const deref = method(WeakRef.prototype.deref);
  const exec = method(RegExp.prototype.exec);
  const enqueue = queueMicrotask;
  const table = () => ({ __proto__: null });

  // Its call sites would hand out the functions of this file.
  delete Error.prepareStackTrace;
  Error.stackTraceLimit = 30;

  // Values

  const MAX_EXACT = 2 ** 53;
  const INTEGER = /^-?\d+$/;
  const LONG_NUMBER = /\d{16}/;
  const OBJECT = Object.prototype;
  const ARRAY = Array.prototype;

  function reviveBigInt(_key, value, { source }) {
    if (typeof value !== "number" || (value < MAX_EXACT && value > -MAX_EXACT)) return value;
    if (exec(INTEGER, source) === null) return value;
    const exact = BigInt(source);
    // QuickJS compares a negative BigInt with a large Number wrongly, so both sides are BigInts.
    return exact > 2n ** 53n || exact < -(2n ** 53n) ? exact : value;
  }

  // Plain digits beyond 2^53 mean a BigInt, so a Number that large takes an exponent.
  function spellLarge(_key, value) {
    if (typeof value === "bigint") return rawJSON(`${value}`);
    const isLarge = typeof value === "number" && (value > MAX_EXACT || value < -MAX_EXACT);
    return isLarge && value < 1e21 && value > -1e21 ? rawJSON(`${value}e0`) : value;
  }

  // A `toJSON` or `then` that every object inherits would replace other calls' results.
  function disinherit(name) {
    if (name in ARRAY || name in OBJECT) {
      deleteProperty(ARRAY, name);
      deleteProperty(OBJECT, name);
      if (name in ARRAY || name in OBJECT) throw new TypeError(`every object inherits ${name}`);
    }
  }

  function toJson(value) {
    disinherit("toJSON");
    try {
      const json = stringify(value);
      if (exec(LONG_NUMBER, json) === null) return json;
    } catch {
      // a BigInt, or an error that the second try raises again
    }
    return stringify(value, spellLarge);
  }

  function toText(value) {
    try {
      if (typeof value !== "object" || value instanceof Error) return String(value);
      return toJson(value) ?? "undefined";
    } catch {
      return "[object]";
    }
  }

  // Errors

  function fail(serial, kind, detail, stack = "", types = "", status, retryAfter) {
    const facts = `[${stringify(types)},${numberOrNull(status)},${numberOrNull(retryAfter)}]`;
    host.fail(serial, kind, stringify(detail), stringify(stack), facts);
  }

  const numberOrNull = (value) => (typeof value === "number" ? stringify(value) : "null");

  function unwrapped(error) {
    // Bounded, since a group can be made to hold itself.
    for (let depth = 0; depth < 1000; depth++) {
      if (!(error instanceof AggregateError) || error.errors?.length !== 1) break;
      error = error.errors[0];
    }
    return error;
  }

  function classNames(error) {
    let names = "";
    for (let at = getPrototypeOf(error); at !== null && at !== OBJECT; at = getPrototypeOf(at)) {
      if (hasOwn(at, "constructor")) names += ` ${at.constructor.name}`;
    }
    return names;
  }

  function failWith(serial, error, kind = "thrown") {
    try {
      error = unwrapped(error);
      if (!(error instanceof Error)) return fail(serial, kind, toText(error));
      const { message, stack, status, retry_after } = error;
      fail(serial, kind, toText(message), toText(stack), classNames(error), status, retry_after);
    } catch {
      fail(serial, kind, "an error that cannot be read");
    }
  }

  globalThis.PermanentError = class PermanentError extends Error {};
  Object.defineProperty(PermanentError.prototype, "name", {
    value: "PermanentError",
    writable: true,
    configurable: true,
  });

  // Calls

  let current = 0;
  let functions;
  const awaited = table();

  function succeed(serial, wanted, result) {
    let json;
    try {
      json = wanted ? toJson(result) : "null";
    } catch (error) {
      return failWith(serial, error, "invalid_output");
    }
    if (json !== undefined) host.succeed(serial, json);
    else if (wanted === "optional" && result === undefined) host.succeed(serial, "null");
    else fail(serial, "invalid_output", typeof result);
  }

  function settle(serial, wanted, result) {
    disinherit("then");
    if (typeof result?.then !== "function") return succeed(serial, wanted, result);
    const fulfilled = (value) => succeed(serial, wanted, value);
    const rejected = (error) => failWith(serial, error);
    try {
      then(result, fulfilled, rejected);
    } catch {
      then(new Promise((resolve) => resolve(result)), fulfilled, rejected);
    }
    // Only the Promise holds `fulfilled`, so it is freed as soon as nothing can settle that.
    awaited[serial] = new WeakRef(fulfilled);
  }

  const isAbandoned = (serial) => deref(awaited[serial]) === undefined;

  function start(serial, request, hasBigInt) {
    const call = hasBigInt ? parse(request, reviveBigInt) : parse(request);
    const fn = hasOwn(functions, call[0]) ? functions[call[0]] : undefined;
    if (typeof fn !== "function") return fail(serial, "not_found", call[0]);
    const result = call.length === 4 ? fn(call[2], call[3]) : fn(call[2], call[3], call[4]);
    settle(serial, call[1], result);
  }

  function load(serial, entry, importsJson) {
    const imports = parse(importsJson);
    const modules = table();

    function evaluate(name) {
      const body = host.compile(name);
      if (typeof body === "string") throw Object.assign(new SyntaxError(), parse(body));
      const module = (modules[name] = { exports: {} });
      const require = (specifier) => {
        if (!hasOwn(imports[name], specifier)) throw new Error(`cannot import '${specifier}'`);
        const wanted = imports[name][specifier];
        if (!(wanted in modules)) evaluate(wanted);
        return modules[wanted].exports;
      };
      return apply(body, module.exports, [module.exports, require, module]);
    }

    const loading = then(evaluate(entry), () => void (functions = modules[entry].exports));
    settle(serial, false, loading);
  }

  // Timers and the console

  const timers = table();
  let lastTimer = 0;

  function requireCallback(callback) {
    if (typeof callback !== "function") throw new TypeError("the callback is not a function");
  }

  const setTimer = (repeats) => (callback, delay, ...args) => {
    requireCallback(callback);
    const wanted = +delay;
    const ms = wanted >= 1 ? (wanted < 2 ** 31 ? wanted : 2 ** 31) : repeats ? 1 : 0;
    timers[++lastTimer] = { callback, args, ms, repeats };
    host.schedule(lastTimer, ms);
    return lastTimer;
  };

  function clearTimer(timer) {
    if (typeof timer !== "number" || !(timer in timers)) return;
    delete timers[timer];
    host.cancel(timer);
  }

  function fire(_serial, timer) {
    const { callback, args, ms, repeats } = timers[timer];
    if (repeats) host.schedule(timer, ms);
    else delete timers[timer];
    apply(callback, undefined, args);
  }

  const logger = (level) => (...args) => {
    let text = "";
    for (let i = 0; i < args.length; i++) text += (i ? " " : "") + toText(args[i]);
    host.log(level, stringify(text));
  };

  const turn = (action) => (serial, first, second) => {
    current = serial;
    try {
      action(serial, first, second);
    } catch (error) {
      failWith(serial, error);
    }
  };

  Object.assign(globalThis, {
    setTimeout: setTimer(false),
    setInterval: setTimer(true),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    queueMicrotask(callback) {
      requireCallback(callback);
      enqueue(() => turn(() => callback())(current));
    },
    console: {
      log: logger("info"),
      debug: logger("debug"),
      info: logger("info"),
      warn: logger("warn"),
      error: logger("error"),
      dir: logger("info"),
      table: logger("info"),
      trace: logger("debug"),
    },
  });

  // QuickJS knows no locales and ignores these arguments, which would give wrong data unnoticed.
  for (const [owner, name, plainArguments] of [
    [Number, "toLocaleString", 0],
    [BigInt, "toLocaleString", 0],
    [Date, "toLocaleString", 0],
    [Date, "toLocaleDateString", 0],
    [Date, "toLocaleTimeString", 0],
    [String, "localeCompare", 1],
  ]) {
    const plain = owner.prototype[name];
    const value = function (...args) {
      if (args.slice(plainArguments).some((argument) => argument !== undefined)) {
        throw new TypeError(`${name} takes no locale or options here, as there is no Intl`);
      }
      return apply(plain, this, args);
    };
    Object.defineProperty(owner.prototype, name, { value, writable: true, configurable: true });
  }

  const forHost = {
    load: turn(load),
    start: turn(start),
    fire: turn(fire),
    forgetTimer: (timer) => void delete timers[timer],
    forgetCall: (serial) => void delete awaited[serial],
    isAbandoned,
  };
  return (name) => forHost[name];
})();
