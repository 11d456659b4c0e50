"""A compiler's process: it answers each request on standard input, until that ends."""

from pipo_runner.collecting import collect_seldom


def main() -> None:
    collect_seldom()
    from pipo_runner.compiler.answering import answer_to
    from pipo_runner.compiler.serving import serve

    serve(answer_to)


main()
