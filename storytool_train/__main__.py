from storytool_train.cli import main

main(prog_name="storytool-train")
