"""Each form that `symbolize` knows, as it should come out for the demo program."""

import re

TOTAL = " [Orders.TOrder.Total+0x34 Orders.pas:31]"
# Line 31 starts at 0x1190, straight after a call in line 30. Line 29 starts after no call.
LINE_START = " [Orders.TOrder.Total+0x30 Orders.pas:31]"
CALL = " [Orders.TOrder.Total+0x30 Orders.pas:30]"
NO_CALL = " [Orders.TOrder.Total+0x8 Orders.pas:29]"
STAMP = 0x5F001234

EVENT = """Faulting application name: host.exe, version: 1.0.0.0, time stamp: 0x11111111
Faulting module name: %s, version: 1.0.0.0, time stamp: 0x%08x
Exception code: 0xc0000005
Fault offset: 0x00001194%s
Faulting process id: 0x1194
Faulting module path: C:\\Shop\\app.exe
"""

FORMS = {
    "access violation": f"Access violation at address 00401194{TOTAL} in module 'APP.EXE'. "
                        "Read of address 00401100.",
    "with offset": f"Access violation at address 0000000000E81194{TOTAL} in module 'app.exe' "
                   "(offset 1194). Write of address 0000000000000000.",
    "German": f"Zugriffsverletzung bei Adresse 00401194{TOTAL} in Modul 'app.exe'.",
    "fatal exception": f"Exception EAccessViolation in module app.exe at 00001194{TOTAL}.",
    "fault": f"Runtime error 216 at 00401190{LINE_START}",
    "raised error": f"Runtime error 201 at 00401190{CALL}",
    "event": EVENT % ("App.exe", STAMP, TOTAL),
    "event on one line": "Faulting application host.exe, version 1.0, time stamp 0x00000001, "
                         f"faulting module app.exe, version 1.0, time stamp 0x{STAMP:x}, exception "
                         f"code 0xc0000005, fault offset 0x00001194{TOTAL}, process id 0x1194",
    "German event": f"Name des fehlerhaften Moduls: app.exe, Version: 1, Zeitstempel: 0x{STAMP:x}\n"
                    f"Ausnahmecode: 0xc0000005\nFehleroffset: 0x0000000000001194{TOTAL}",
    "error report": "  Application Timestamp:\t00000001\n  Fault Module Name:\tapp.exe\n"
                    f"  Fault Module Timestamp:\t{STAMP:x}\n  Exception Offset:\t00001194{TOTAL}",
    "exported report": f'"Fault Module Name:";"app.exe";""\n"Exception Offset:";"00001194{TOTAL}"',
    "WinDbg": f"app+0x1190{LINE_START}:\n00401190 8b00  mov eax,dword ptr [app+0x8]\n"
              " # ChildEBP RetAddr\nWARNING: Stack unwind information not available.\n"
              f"00 0019ff28 00401190 app+0x1190{LINE_START}\nWARNING: Frame IP not in any module.\n"
              f"01 0019ff40 76a1fcc9 app+0x1190{CALL}\n02 0019ff70 00000000 app!Export+0x1194",
    "Process Explorer": "ntdll.dll!RtlWait+0x1194\n"
                        f"app.exe+0x1190{CALL}\napp.exe+0x1168{NO_CALL}",
    "mere list": f"app.exe+0x1190{LINE_START}\napp.exe+0x1190{LINE_START}\n"
                 f"1,app.exe + 0x1194{TOTAL},C:\\app.exe",
    "Wine": f"=>0 0x00401190 in app (+0x1190{LINE_START}) (0x0064fe30)\n"
            f"  1 0x00401190 in app (+0x1190{CALL}) (0x0064fe40)",
    "VTune": f"func@0x401194{TOTAL}\t1.2s\tapp.exe\nfunc@0x401194{TOTAL}",
    "perf": f" app.exe 77 1.5: 250000 cpu-clock:u:   401194{TOTAL} [unknown] (/tmp/perf-77.map)\n"
            f" app.exe 77 1.6: 250000 cpu-clock:u:   401194{TOTAL} [unknown] (/w (x86)/app.exe)\n"
            " app.exe 77 1.7: 250000 cpu-clock:u:   401194 app+0x1194 (/usr/lib/libc.so.6)",
    "perf's call chains": 2 * ("app.exe 77 1.5: 250000 cpu-clock:u: \n"
                               f"\t  401190{LINE_START} [unknown] (/tmp/perf-77.map)\n"
                               f"\t  401190{CALL} [unknown] ([unknown])\n"
                               f"\t     590{CALL} [unknown] (/home/app.exe)\n\n"),
    "Free Pascal": f"An unhandled exception occurred at $00401190{LINE_START}:\n"
                   f"EAccessViolation: Access violation\n  $00401190{LINE_START}\n"
                   f"  $00401190{CALL}  TOTAL,  line 30 of orders.pas\n"
                   "  $0000000000401004 [System.Move+0x4]",
}
ALL_FORMS = "\n--\n".join(FORMS.values()) + "\nConst = $00401194; at 00401194 \xe4\n"


def bare(text):
    return re.sub(r" \[(Orders|System)\.[^]]*\]", "", text)
