from gvts.cli.main import main

main()
