from kwikcheck.cli.app import main

main()
