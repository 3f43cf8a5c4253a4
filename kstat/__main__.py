from kstat.cli.main import main

main()
