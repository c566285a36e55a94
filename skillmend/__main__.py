from skillmend.main import main

main()
