from slantlab.cli import main

main()
