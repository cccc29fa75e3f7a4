from spamnb.cli.main import main

main()
