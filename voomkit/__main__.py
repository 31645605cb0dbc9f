from voomkit.cli import main

raise SystemExit(main())
