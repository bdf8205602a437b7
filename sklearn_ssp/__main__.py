from sklearn_ssp.cli import main

main(prog_name="ssp")
