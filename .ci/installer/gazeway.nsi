; Installs Gazeway for one user, with no administrator. stage.py completes STAGE, and writes the files in BUILD.
Target amd64-unicode
RequestExecutionLevel user
ManifestDPIAware true
!if "${COMPRESSOR}" == off
  SetCompress off
!else
  SetCompressor ${COMPRESSOR}
!endif

!include MUI2.nsh
!include LogicLib.nsh
!include WinVer.nsh
!include "${BUILD}/facts.nsh"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Gazeway"
!define PYTHON '"$INSTDIR\python\python.exe"'

Name Gazeway
BrandingText "Gazeway ${VERSION}"
OutFile "${BUILD}/Gazeway-${VERSION}-setup.exe"
InstallDir "$LOCALAPPDATA\Programs\Gazeway"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation
AllowSkipFiles off

!define MUI_ICON "${STAGE}/gazeway.ico"
!define MUI_UNICON "${STAGE}/gazeway.ico"
!define MUI_PAGE_HEADER_TEXT "Licences"
!define MUI_PAGE_HEADER_SUBTEXT "Gazeway comes with its own Python and with other people's libraries."
!define MUI_LICENSEPAGE_TEXT_TOP "They keep their own licences:"
!define MUI_LICENSEPAGE_TEXT_BOTTOM "This text is installed as NOTICES.txt."
!define MUI_LICENSEPAGE_BUTTON "&Next >"
!insertmacro MUI_PAGE_LICENSE "${STAGE}/NOTICES.txt"
!define MUI_DIRECTORYPAGE_TEXT_TOP "Gazeway is installed for you alone, in this folder. \
  Your recordings go to Documents\Gazeway, unless you choose another place when you record."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_TITLE "Gazeway is installed"
!define MUI_FINISHPAGE_TEXT "You find it in the Start menu. In a new terminal, its command is gazeway."
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_TEXT "Open Gazeway"
!define MUI_FINISHPAGE_RUN_FUNCTION OpenGazeway
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your recordings, studies and settings stay."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse reason
  MessageBox MB_OK|MB_ICONSTOP "${reason}" /SD IDOK
  SetErrorLevel 2
  Abort
!macroend

; It may be recording. Windows lets nobody write to the library of a running program.
!macro RefuseWhileRunning folder
  ${If} ${FileExists} "${folder}\python\${PYTHON_DLL}"
    ${Do}
      ClearErrors
      FileOpen $0 "${folder}\python\${PYTHON_DLL}" a
      ${IfNot} ${Errors}
        FileClose $0
        ${Break}
      ${EndIf}
      ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Gazeway is running. Close it first." /SD IDCANCEL IDCANCEL`
        SetErrorLevel 2
        Quit
      ${EndIf}
    ${Loop}
  ${EndIf}
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    !insertmacro Refuse "Gazeway needs Windows 10 or 11."
  ${EndIf}
FunctionEnd

Function OpenGazeway
  ExecShell open "$SMPROGRAMS\Gazeway.lnk"
FunctionEnd

Section
  StrLen $0 $INSTDIR
  ${If} $0 > ${LONGEST_FOLDER}
    !insertmacro Refuse "The folder's path is too long for Windows. Choose one of at most ${LONGEST_FOLDER} characters."
  ${EndIf}

  ; Packages of two versions must not mix.
  ReadRegStr $1 HKCU "${ENTRY}" InstallLocation
  ${If} $1 != ""
  ${AndIf} ${FileExists} "$1\uninstall.exe"
    !insertmacro RefuseWhileRunning $1
    DetailPrint "Removing the earlier version"
    InitPluginsDir
    CopyFiles /SILENT "$1\uninstall.exe" $PLUGINSDIR
    ExecWait '"$PLUGINSDIR\uninstall.exe" /S _?=$1' $0
    ${If} $0 != 0
      !insertmacro Refuse "The earlier version in $1 could not be removed. Close Gazeway, and try again."
    ${EndIf}
  ${EndIf}

  ; First, so that an installation that is cut short can be removed.
  SetOutPath $INSTDIR
  WriteUninstaller uninstall.exe
  WriteRegStr HKCU "${ENTRY}" DisplayName Gazeway
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\gazeway.ico"
  WriteRegStr HKCU "${ENTRY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" EstimatedSize ${SIZE_KB}
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1

  DetailPrint "Copying files"
  SetDetailsPrint none
  File /r "${STAGE}/*"
  SetDetailsPrint both

  ; Or the first session would wait for it. Python compiles later whatever fails here.
  DetailPrint "Preparing for a quick start. This takes a minute."
  nsExec::Exec '${PYTHON} -m compileall -qq -j 0 "$INSTDIR\python\Lib"'
  Pop $0
  nsExec::Exec '${PYTHON} -m gazeway.matching.route.rehearsal'
  Pop $0

  nsExec::Exec '${PYTHON} "$INSTDIR\search_path.py" add'
  Pop $0
  ${If} $0 != 0
    MessageBox MB_OK|MB_ICONEXCLAMATION "The command gazeway could not be added to your PATH. It is in $INSTDIR\bin." /SD IDOK
  ${EndIf}
  CreateShortcut "$SMPROGRAMS\Gazeway.lnk" "$INSTDIR\python\pythonw.exe" '"$INSTDIR\start.py"' \
    "$INSTDIR\gazeway.ico" 0 SW_SHOWNORMAL "" "Eye-tracking experiments on maps and catalogs"
  Call AnnouncePath
SectionEnd

!macro AnnouncePath prefix
  Function ${prefix}AnnouncePath
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 STR:Environment /TIMEOUT=2000
  FunctionEnd
!macroend
!insertmacro AnnouncePath ""
!insertmacro AnnouncePath un.

Section Uninstall
  !insertmacro RefuseWhileRunning $INSTDIR
  nsExec::Exec '${PYTHON} "$INSTDIR\search_path.py" remove'
  Pop $0
  Call un.AnnouncePath
  Delete "$SMPROGRAMS\Gazeway.lnk"
  ; Each installed file by name, so that whatever a user saved among them stays.
  SetDetailsPrint none
  !include /CHARSET=UTF8 "${BUILD}/removal.nsh"
  SetDetailsPrint both
  RMDir /r "$LOCALAPPDATA\Gazeway\Cache\gazeway-route"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
