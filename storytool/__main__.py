from storytool.cli.main import main

main(prog_name="storytool")
